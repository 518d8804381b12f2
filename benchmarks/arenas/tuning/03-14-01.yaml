# The agent starts in a room with one door.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 20}
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 20, y: 0, z: 26}
      - !Vector3 {x: 14, y: 0, z: 20}
      - !Vector3 {x: 26, y: 0, z: 20}
      - !Vector3 {x: 17.5, y: 0, z: 14}
      rotations: [0, 0, 0, 0]
      sizes:
      - !Vector3 {x: 13, y: 3, z: 1}
      - !Vector3 {x: 1, y: 3, z: 11}
      - !Vector3 {x: 1, y: 3, z: 11}
      - !Vector3 {x: 8, y: 3, z: 1}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: -1, y: 0, z: 35}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
