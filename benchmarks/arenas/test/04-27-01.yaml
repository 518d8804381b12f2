# One way is hot and the other deadly.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 4}
      rotations: [0]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 20, y: 0, z: 22}
      rotations: [0]
      sizes:
      - !Vector3 {x: 8, y: 3, z: 10}
    - !Item
      name: DeathZone
      positions:
      - !Vector3 {x: 8, y: 0, z: 22}
      rotations: [0]
      sizes:
      - !Vector3 {x: 15.9, y: 0, z: 4}
    - !Item
      name: HotZone
      positions:
      - !Vector3 {x: 32, y: 0, z: 22}
      rotations: [0]
      sizes:
      - !Vector3 {x: 15.9, y: 0, z: 4}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 20, y: 0, z: 35}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
