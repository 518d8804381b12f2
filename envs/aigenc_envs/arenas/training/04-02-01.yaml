# A death zone in the way.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: -1, y: 0, z: 4}
      rotations: [0]
    - !Item
      name: DeathZone
      positions:
      - !Vector3 {x: 20, y: 0, z: 20}
      rotations: [0]
      sizes:
      - !Vector3 {x: 10, y: 0, z: 6}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: -1, y: 0, z: 34}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
  1: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 4, y: 0, z: -1}
      rotations: [90]
    - !Item
      name: DeathZone
      positions:
      - !Vector3 {x: 20, y: 0, z: 12}
      rotations: [0]
      sizes:
      - !Vector3 {x: 4, y: 0, z: 24}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 34, y: 0, z: -1}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
