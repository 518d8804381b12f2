# Hot zones cost health, and one has to be crossed.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0.3
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: -1, y: 0, z: 4}
      rotations: [0]
    - !Item
      name: HotZone
      positions:
      - !Vector3 {x: 20, y: 0, z: 20}
      rotations: [0]
      sizes:
      - !Vector3 {x: 18, y: 0, z: 14}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: -1, y: 0, z: 35}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
  1: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: -1, y: 0, z: 5}
      rotations: [0]
    - !Item
      name: HotZone
      positions:
      - !Vector3 {x: 20, y: 0, z: 20}
      rotations: [0]
      sizes:
      - !Vector3 {x: 39.9, y: 0, z: 3}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: -1, y: 0, z: 32}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
